announced: $today
title: Made-up flaws fixed in Firefox 901
fixed_in:
- Firefox 901
advisories:
  CVE-2099-8001:
    title: A page can read freed memory through an animation
    impact: high
