"""Working time: calendars, targets, holds, and each item's clock. It imports no Django."""
