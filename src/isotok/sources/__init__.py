"""Which files a name stands for: a folder, a hub repo or a download. Nothing here parses them."""
