"""Pictures and pages. Whatever a user wrote is escaped for the language that it lands in."""
