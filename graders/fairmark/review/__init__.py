"""The marking page: a local web app over the gradebook."""
