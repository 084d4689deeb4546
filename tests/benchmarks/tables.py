"""Markdown tables of shares, printed as percentages."""


def percent(share):
    return "" if share is None else f"{100 * share:.1f}"


def print_table(title, rows):
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(percent(row.get(column)) for column in columns)} |", flush=True)
