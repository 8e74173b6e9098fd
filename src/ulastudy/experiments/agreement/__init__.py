"""The limit law against simulation, where it should hold and where it should not."""
