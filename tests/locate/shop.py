"""A small shop's source code, as a folder or as a git repository."""

import os
import subprocess

from bot.report import Report

FILES = {
    "src/org/shop/Cart.java": """package org.shop;
import org.shop.tax.TaxTable;
public class Cart {
    /** Adds an item to the basket. */
    public void addItem(Item item) { items.add(item); }

    public int grandTotal() {
        return subtotal + new TaxTable().levyFor(subtotal);
    }
}
""",
    "src/org/shop/tax/TaxTable.java": """package org.shop.tax;
public class TaxTable {
    public int levyFor(int amount) { return amount * rate / 100; }
}
""",
    "src/org/shop/Mailer.java": """package org.shop;
public class Mailer {
    public void deliver(String address) {
        throw new IllegalStateException("the relay refused our greeting banner");
    }
}
""",
    "src/org/shop/Warehouse.java": """package org.shop;
// Shelves hold pallets.
public class Warehouse {
    public void restock(int quantity) { level += quantity; }
}
""",
    "tools/ledger/export.py": """from .currency import round_cents


def open_sheet(name):
    return open(name, "w")


def write_invoice_rows(sheet, invoices):
    for invoice in invoices:
        sheet.write(round_cents(invoice.amount))
""",
    "tools/ledger/currency.py": """def round_cents(amount):
    return int(amount * 100) / 100
""",
}
CART, TAX, MAILER, WAREHOUSE, EXPORT, CURRENCY = FILES


def write(folder, files):
    for path, text in files.items():
        if text is None:
            (folder / path).unlink()
        else:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def git(folder, *arguments, day=1):
    when = f"{1_600_000_000 + day * 86_400} +0000"
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    environment = os.environ | {"GIT_AUTHOR_DATE": when, "GIT_COMMITTER_DATE": when}
    command = ["git", "-C", folder, *identity, *arguments]
    return subprocess.check_output(command, env=environment, text=True).strip()


def commit(folder, files, message="Change", day=1):
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", message, day=day)
    return git(folder, "rev-parse", "HEAD")


def touch(folder, path, message, day=1):
    return commit(folder, {path: (folder / path).read_text() + "\n"}, message, day)


def create_repository(folder):
    folder.mkdir()
    git(folder, "init", "--quiet", "--initial-branch=main")
    commit(folder, FILES, "Start the shop", day=0)
    return folder


def ranked(locator, summary, description="", **options):
    return [suspect.path for suspect in locator.locate(Report(summary, description), **options)]
