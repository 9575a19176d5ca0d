"""Others' word on when a log existed: timestamp authorities and witnesses."""
