"""Reading collision cases and fault rules, and writing their results."""

from pathlib import Path

SHIPPED = Path(__file__).with_name("shipped")
"""config/crash, which is linked into the package."""
RULE = SHIPPED / "fault_rule.yaml"
