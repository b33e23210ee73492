"""Cases for the error-rate study that owe nothing to prefaudit's simulator."""
