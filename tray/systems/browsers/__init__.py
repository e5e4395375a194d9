"""Checks the browsers, and Thunderbird, that Mozilla or another vendor has built.

The distribution's advisories don't cover those builds.
"""
