"""What every benchmark stands on: servers, installations, tickets, meters and the printed figures."""
