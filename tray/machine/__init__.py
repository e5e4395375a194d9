"""From the kept copies of the data, by way of a scan, to the findings and the verdict."""
