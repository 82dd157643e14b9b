"""A tool call goes in. Let through, checkpoint first, ask or deny comes out."""
