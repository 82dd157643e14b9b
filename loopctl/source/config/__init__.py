"""What every tool's settings files are read into, and the ways in which a setting can get weaker."""
