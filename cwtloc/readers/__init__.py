"""Reading users' survey files, as they are really saved."""
