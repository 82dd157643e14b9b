"""`loopctl report`. Its content is worked out and made safe once, and each format only lays it out."""
