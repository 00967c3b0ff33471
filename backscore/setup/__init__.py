"""From a settings file to a database that workers can run on."""
