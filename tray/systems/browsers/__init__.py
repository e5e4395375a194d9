"""Browsers, and Thunderbird, that the distribution has not built: Mozilla's, and other vendors'."""
