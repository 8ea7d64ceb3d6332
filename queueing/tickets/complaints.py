"""What the simulated customers write in about: for each product, some titles with their text."""

COMPLAINTS = {
    "Billing": {
        "Charged twice for this month": "Our card shows two payments, a minute apart.",
        "Invoice has the wrong VAT number": "Our accountants cannot pay it as it stands.",
        "Refund has not arrived": "It was promised ten days ago, and is not on our statement.",
        "Cannot change the card on file": "The form says “Try again later” with every card.",
        "Still billed for seats we removed": "We went from 40 seats to 25, but pay for 40.",
        "Discount missing from the renewal": "The quote had 15% off. The invoice does not.",
        "Account suspended after we paid": "We paid by transfer on Friday, and are locked out.",
    },
    "Database": {
        "Queries time out in the morning": "From 9 to 10, about one request in five fails.",
        "Last night's backup failed": "The log says that the disk is full, but it is at 60%.",
        "Replica is an hour behind": "Our dashboards read from it, so the figures are stale.",
        "Rows missing after the upgrade": "About 200 of last week's orders are not there.",
        "Connections drop every few minutes": "It began after Tuesday's maintenance.",
        "Import stops at 80%": "We have tried three times, with two different files.",
        "Restore is taking all day": "It has been running for six hours, with no estimate.",
    },
    "Login": {
        "Password reset email never comes": "We have looked in spam. It affects three people.",
        "Single sign-on goes round in a loop": "After signing in we are back at the first page.",
        "Locked out after changing phones": "The codes still go to the old one.",
        "New colleague's invitation expired": "The link was dead within an hour.",
        "Signed out every ten minutes": "It happens in every browser, and loses our work.",
        "Our only admin has left": "Nobody else can add or remove people.",
    },
    "Reports": {
        "Totals differ from the export": "The page says 1,204 and the spreadsheet has 1,187.",
        "Weekly report was not sent": "It usually comes on Monday at 7. The board meets today.",
        "Chart is blank for last quarter": "Every other quarter shows as it should.",
        "Dates are a day out": "Sales from late in the evening count towards the next day.",
        "PDF cuts off the last column": "It looks right on the screen.",
        "Saved filters have disappeared": "The whole team had about a dozen.",
    },
    "Mobile app": {
        "App crashes on opening": "It began with the last update. Reinstalling does not help.",
        "Photos will not upload": "They stay at 99%, on wifi as well.",
        "No notifications since the update": "They are turned on in the phone's settings.",
        "Offline changes were lost": "An afternoon's visits vanished when the signal came back.",
        "Scanner does not read our barcodes": "It works on older phones, but not on the new ones.",
        "App drains the battery": "Our drivers' phones are flat by lunchtime.",
    },
}
