"""What every layer needs: settings, contracts, question types, the database, errors and logs."""
