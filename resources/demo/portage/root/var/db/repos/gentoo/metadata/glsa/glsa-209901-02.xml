<?xml version="1.0" encoding="UTF-8"?>
<glsa id="209901-02">
  <title>MockShell: information leak</title>
  <synopsis>A client can read a few bytes of the server's memory.</synopsis>
  <affected>
    <package name="net-misc/mockshell" arch="*">
      <unaffected range="ge">9.7</unaffected>
      <vulnerable range="lt">9.7</vulnerable>
    </package>
  </affected>
  <description>
    <p>This is a made-up advisory, so its links lead to no real page.</p>
  </description>
  <impact type="normal"/>
  <references>
    <uri>CVE-2099-1002</uri>
    <uri>CVE-2099-1003</uri>
  </references>
</glsa>
