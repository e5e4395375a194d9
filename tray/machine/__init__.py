"""Checks this machine: downloads advisory data, scans the packages, and works out the verdict."""
