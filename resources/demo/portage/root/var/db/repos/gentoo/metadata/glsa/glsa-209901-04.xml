<?xml version="1.0" encoding="UTF-8"?>
<glsa id="209901-04">
  <title>fauxzip: denial of service</title>
  <synopsis>A crafted archive can make fauxzip loop for ever.</synopsis>
  <affected>
    <package name="app-arch/fauxzip" arch="*">
      <unaffected range="ge">5.4.6</unaffected>
      <vulnerable range="lt">5.4.6</vulnerable>
    </package>
  </affected>
  <description>
    <p>This is a made-up advisory, so its links lead to no real page.</p>
  </description>
  <impact type="low"/>
  <references>
    <uri>CVE-2099-3001</uri>
  </references>
</glsa>
