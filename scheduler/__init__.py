"""The timetable and refitting."""
