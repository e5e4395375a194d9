<?xml version="1.0" encoding="UTF-8"?>
<glsa id="209901-01">
  <title>MockShell: remote code execution</title>
  <synopsis>A race in the sign-in timeout can let a remote attacker run code.</synopsis>
  <affected>
    <package name="net-misc/mockshell" arch="*">
      <unaffected range="ge">9.8</unaffected>
      <vulnerable range="lt">9.8</vulnerable>
    </package>
  </affected>
  <description>
    <p>This is a made-up advisory, so its links lead to no real page.</p>
  </description>
  <impact type="high"/>
  <references>
    <uri>CVE-2099-1001</uri>
  </references>
</glsa>
