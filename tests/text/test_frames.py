import pytest

from bot.text.document import read_document
from bot.text.frames import Frame

TRACES = {
    "java": (
        """java.lang.IllegalStateException: closed
\tat org.shop.Cart$Line.<init>(Cart.java:41) ~[shop-1.2.jar:1.2]
\tat java.base/java.lang.Thread.sleep(Native Method)
Caused by: java.io.IOException
\tat org.shop.DiskKt.read(Disk.kt:7)
\t... 3 more""",
        [
            Frame("Cart.java", "org.shop.Cart$Line", "<init>", 41, 0),
            Frame(None, "java.lang.Thread", "sleep", None, 1),
            Frame("Disk.kt", "org.shop.DiskKt", "read", 7, 0),
        ],
    ),
    "java debugger": (
        "Table(Widget).checkWidget() line: 12\nTable.select(int) line: 90",
        [Frame(None, "Widget", "checkWidget", 12, 0), Frame(None, "Table", "select", 90, 1)],
    ),
    "python": (
        """Traceback (most recent call last):
  File "C:\\My Shop\\main.py", line 3, in <module>
    checkout(cart)
  File "/srv/shop/cart.py", line 20, in total
    return sum(prices)
TypeError: unsupported operand""",
        [
            Frame("C:/My Shop/main.py", None, "<module>", 3, 1),
            Frame("/srv/shop/cart.py", None, "total", 20, 0),
        ],
    ),
    "ipython": (
        "File ~/shop/main.py:3, in run(cart)\nFile ~/shop/cart.py:20, in Cart.total(self)",
        [
            Frame("~/shop/main.py", None, "run", 3, 1),
            Frame("~/shop/cart.py", "Cart", "total", 20, 0),
        ],
    ),
    "node": (
        """TypeError: price is undefined
    at Cart.total (/srv/shop/cart.ts:20:11)
    at async http://localhost:3000/main.js?v=2:3:1""",
        [
            Frame("/srv/shop/cart.ts", "Cart", "total", 20, 0),
            Frame("http://localhost:3000/main.js", None, None, 3, 1),
        ],
    ),
    "firefox": (
        "total@https://shop.example/cart.js:20:11\n@https://shop.example/main.js:3:1",
        [
            Frame("https://shop.example/cart.js", None, "total", 20, 0),
            Frame("https://shop.example/main.js", None, None, 3, 1),
        ],
    ),
    "gdb": (
        """#0  0x00007f12 in raise () from /lib/libc.so.6
#1  shop::Cart::total (this=0x55aa, tax=2) at src/cart.cpp:20
#2  0x00005511 in main () at main.c:3""",
        [
            Frame(None, None, "raise", None, 0),
            Frame("src/cart.cpp", "shop::Cart", "total", 20, 1),
            Frame("main.c", None, "main", 3, 2),
        ],
    ),
    "sanitizer": (
        """==7==ERROR: AddressSanitizer: heap-use-after-free
    #0 0x4f1a in Cart::total(int) const /src/cart.cc:20:9
    #1 0x4f2b in main /src/main.cc:3""",
        [Frame("/src/cart.cc", "Cart", "total", 20, 0), Frame("/src/main.cc", None, "main", 3, 1)],
    ),
    "kernel": (
        """[  12.000001] RIP: 0010:cart_total.isra.0+0x1a/0x40 [shop]
[  12.000002] Call Trace:
[  12.000003]  do_checkout+0x20/0x90 fs/shop.c:31""",
        [
            Frame(None, "shop", "cart_total", None, 0),
            Frame("fs/shop.c", None, "do_checkout", 31, 1),
        ],
    ),
    "c#": (
        """System.NullReferenceException: not set
   at Shop.Cart.Total(Int32 tax) in C:\\src\\Cart.cs:line 20
   at Shop.Program.Main()""",
        [
            Frame("C:/src/Cart.cs", "Shop.Cart", "Total", 20, 0),
            Frame(None, "Shop.Program", "Main", None, 1),
        ],
    ),
    "c# without symbols": (
        "System.IO.IOException: gone\n   at Shop.Disk.Read(String path)",
        [Frame(None, "Shop.Disk", "Read", None, 0)],
    ),
    "go": (
        """goroutine 1 [running]:
example.org/shop.(*Cart).Total(0xc000, {0x1, 0x2})
\t/src/shop/cart.go:20 +0x1d
main.main()
\t/src/main.go:3 +0x25""",
        [
            Frame("/src/shop/cart.go", "example.org/shop.Cart", "Total", 20, 0),
            Frame("/src/main.go", "main", "main", 3, 1),
        ],
    ),
    "rust": (
        """thread 'main' panicked at src/cart.rs:20:5:
stack backtrace:
   1: shop::cart::total::h0123456789abcdef
             at ./src/cart.rs:20:5""",
        [
            Frame("src/cart.rs", None, None, 20, 0),
            Frame("./src/cart.rs", "shop::cart", "total", 20, 1),
        ],
    ),
    "php": (
        """PHP Fatal error: Uncaught Error: no price in /srv/Cart.php:20
Stack trace:
#0 /srv/index.php(3): Shop\\Cart->total()""",
        [
            Frame("/srv/Cart.php", None, None, 20, 0),
            Frame("/srv/index.php", "Shop\\Cart", "total", 3, 1),
        ],
    ),
    "ruby": (
        "lib/cart.rb:20:in 'Shop::Cart#total'\n\tfrom main.rb:3:in `block in run'",
        [Frame("lib/cart.rb", "Shop::Cart", "total", 20, 0), Frame("main.rb", None, "run", 3, 1)],
    ),
}
FORMS = {
    "bare": lambda trace: f"It fails.\n{trace}\nPlease help.",
    "fenced": lambda trace: f"It fails.\n```\n{trace}\n```\nPlease help.",
    "crlf": lambda trace: f"It fails.\n{{noformat}}{trace}{{noformat}}\nPlease help.".replace(
        "\n", "\r\n"
    ),
    "one line": lambda trace: " ".join(f"It fails. {trace} Please help.".split()),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("language", TRACES)
def test_frames_are_found_however_the_trace_was_pasted(language, form):
    trace, frames = TRACES[language]
    document = read_document(FORMS[form](trace))
    assert list(document.frames) == frames
    assert document.prose.startswith("It fails.")
    assert document.prose.endswith("Please help.")


def test_a_wrapped_java_frame_is_one_frame():
    assert read_document("at\norg.shop.Cart.total\n(Cart.java:20)").frames == (
        Frame("Cart.java", "org.shop.Cart", "total", 20, 0),
    )


@pytest.mark.parametrize(
    "prose",
    [
        "Step #1 works (mostly), and #2 fails (always).",
        "Look at Cart.total() in Cart.java, or at cart.py in the shop.",
        "See e.g. cart.go:20 for the loop.",
    ],
)
def test_prose_about_code_has_no_frames(prose):
    document = read_document(prose)
    assert (document.frames, document.prose) == ((), prose)
