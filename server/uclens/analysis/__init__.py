"""Models in, findings and new text out. Nothing here touches the disk or the network."""
