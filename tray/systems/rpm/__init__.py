"""Fedora, Red Hat's family and openSUSE Leap: the rpm database, and cached `updateinfo`."""
