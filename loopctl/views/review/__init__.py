"""The review order as text, JSON, Mermaid and a drawing."""
