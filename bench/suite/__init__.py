"""Connectory's benchmark."""
