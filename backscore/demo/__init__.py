"""The whole story on sample tickets."""
