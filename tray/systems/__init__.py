"""What is installed, and which advisories hit it."""
