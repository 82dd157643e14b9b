"""Plans: Markdown checklists, prd.json and beads. A new format is one reader."""
