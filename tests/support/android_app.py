"""A small Android app's checkout, and a test case that marks it."""
from support.checkout import CheckoutCase, source

LAUNCHER = """<intent-filter><action android:name="android.intent.action.MAIN"/>
    <category android:name="android.intent.category.LAUNCHER"/></intent-filter>"""
MANIFEST = "app/src/main/AndroidManifest.xml"
APP, ACTIVITY = "app/src/main/java/com/ex/Boot.java", "app/src/main/java/com/ex/ui/Screens.kt"
APP_TEXT = source("""
    package com.ex;

    public class Boot extends android.app.Application {
    \t@Override
    \tpublic void onCreate() { // starts
    \t\tsuper.onCreate(); /* return */
    \t}
    }
    """)
ACTIVITY_TEXT = source("""
    package com.ex.ui

    import com.ex.theme.Theme
    import com.ex.home.*

    class Entry : Marker, ComponentActivity() {
        override fun onCreate(state: Bundle?, kept: PersistableBundle?) {}
        override fun onCreate(state: Bundle?) {
            super.onCreate(state)
            setContent {
                Theme { Home("return") }
            }
        }
    }
    """)
STORE = source("""
    package com.ex;

    class Store {
        Store() {
            open();
        }
        void save() {
            write();
            post(new Runnable() {
                public void run() {
                    flush();
                }
            });
        }
        void load() {
            read();
        }
        void spin() {
            while (true) poll();
        }
    }
    """)


def manifest(body=f'<activity android:name=".ui.Entry">{LAUNCHER}</activity>',
             application='android:name=".Boot"', package=""):
    return (f'<?xml version="1.0" encoding="utf-8"?>\n<manifest {package} '
            'xmlns:android="http://schemas.android.com/apk/res/android">\n'
            f"<application {application}>{body}</application></manifest>\n")


def activity(body, head="override fun onCreate(state: Bundle?)"):
    return f"package com.ex.ui\nclass Entry : Activity() {{\n{head} {body}\n}}\n"


class MarkCase(CheckoutCase):
    def setUp(self):
        super().setUp()
        self.write_all({MANIFEST: manifest(), APP: APP_TEXT, ACTIVITY: ACTIVITY_TEXT,
                        "app/build.gradle": "android { namespace 'com.ex' }"})

    def sites(self, *flags):
        return self.json("mark", *flags)["sites"]

    def markers(self, *flags):
        return [site["marker"].removeprefix("AGENTTMP_") for site in self.sites(*flags)
                if site["applicable"]]

    def notes(self, *flags):
        return "\n".join(self.json("mark", *flags)["notes"])

    def text(self, path):
        return (self.folder / path).read_text()
