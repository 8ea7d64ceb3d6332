"""Names and contact details for the demo. Each goes by a number, and none reaches anybody."""

FIRST_NAMES = [
    "Priya", "Tom", "Amara", "Daniel", "Mei", "Jonas", "Sofia", "Omar", "Hannah", "Luca", "Aisha",
    "Ben", "Elena", "Kwame", "Nora", "Mateo", "Yuki", "Sam", "Ingrid", "Ravi", "Chloe", "Tariq",
    "Freya", "Diego", "Leila", "Oscar", "Zara", "Felix", "Maya", "Ivan", "Grace", "Hugo", "Anika",
    "Callum", "Rosa", "Emeka", "Lena", "Marcus", "Nadia", "Theo", "Isla", "Kenji", "Clara", "Yusuf",
    "Erin", "Pablo", "Tess",
]  # fmt: skip
LAST_NAMES = [
    "Nair", "Whitfield", "Okafor", "Brandt", "Lin", "Novak", "Marino", "Haddad", "Clarke",
    "Ferrari", "Rahman", "Osei", "Petrova", "Doyle", "Lindqvist", "Alvarez", "Tanaka", "Reid",
    "Kowalski", "Mehta", "Dubois", "Aziz", "Larsen", "Costa", "Farouk", "Bennett", "Khan", "Weber",
    "Shah", "Horvat", "Mensah", "Moreau", "Rao", "Fraser", "Silva", "Eze", "Vogel", "Hale", "Karim",
    "Walsh", "Murray", "Sato", "Jansen", "Demir", "Quinn", "Ortega", "Pryce", "Iqbal", "Berg",
    "Nolan", "Chen", "Adeyemi", "Keller",
]  # fmt: skip
PLACES = [
    "Alder", "Amberley", "Ashgrove", "Birchwood", "Bluewater", "Bramble", "Brightwell", "Cedar",
    "Clearbrook", "Copperfield", "Dunmore", "Eastgate", "Elmstead", "Fairhaven", "Fernhill",
    "Foxglove", "Glenrock", "Granite", "Harbour", "Hazelmere", "Highfield", "Ironbridge", "Juniper",
    "Kestrel", "Lakeside", "Larkspur", "Longacre", "Maple", "Meadowbank", "Millbrook", "Northgate",
    "Oakridge", "Pinecrest", "Quayside", "Redwing", "Riverton", "Saltmarsh", "Stonebridge",
    "Thornbury", "Westmoor", "Willow",
]  # fmt: skip
TRADES = [
    "Logistics", "Dental", "Foods", "Legal", "Energy", "Studios", "Insurance", "Motors", "Labs",
    "Hotels",
]  # fmt: skip


def person(number: int) -> str:
    """The lists' lengths share no factor, so a name recurs only when all pairs have been used."""
    return f"{FIRST_NAMES[number % len(FIRST_NAMES)]} {LAST_NAMES[number % len(LAST_NAMES)]}"


def company(number: int) -> str:
    return f"{PLACES[number % len(PLACES)]} {TRADES[number % len(TRADES)]}"


def email(name: str) -> str:
    return f"{name.lower().replace(' ', '.')}@example.com"


def phone(number: int) -> str:
    """Ofcom keeps both ranges for fiction."""
    start = "+44 7700 900" if number % 3 else "020 7946 0"
    return f"{start}{number % 1000:03}"
