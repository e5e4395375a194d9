name: firefox
version: 900.0-1
summary: A made-up build of the web browser
