"""The values that the feeds, the machine and the front ends share."""
