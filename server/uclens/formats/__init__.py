"""Text in, models out. Nothing here touches the disk or the network."""
