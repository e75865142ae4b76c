"""Designed populations of neurons, each computing one scalar function. No algebra is known here."""
