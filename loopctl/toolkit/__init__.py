"""What tools are made of: the row types, the language server client, and finding packages."""
