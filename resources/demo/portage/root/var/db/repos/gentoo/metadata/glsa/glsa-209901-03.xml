<?xml version="1.0" encoding="UTF-8"?>
<glsa id="209901-03">
  <title>libpretend: several flaws</title>
  <synopsis>A crafted image can crash the program that opens it.</synopsis>
  <affected>
    <package name="media-libs/libpretend" arch="*">
      <unaffected range="ge">1.6.43</unaffected>
      <vulnerable range="lt">1.6.43</vulnerable>
    </package>
  </affected>
  <description>
    <p>This is a made-up advisory, so its links lead to no real page.</p>
  </description>
  <impact type="normal"/>
  <references>
    <uri>CVE-2099-2001</uri>
    <uri>CVE-2099-2002</uri>
    <uri>CVE-2099-2003</uri>
  </references>
</glsa>
