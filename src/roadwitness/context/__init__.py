"""Maneuvers, micro-events, the driving score, and the sentences that explain them (after DriCon)."""
