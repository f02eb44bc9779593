"""The vehicle's recorder: bags that survive a power cut, within a quota."""
