"""Who knows whom and who follows whom, from check-ins alone."""
