"""Qt's own words: its standard buttons, its file dialog and the menus of its text fields."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QTranslator

from tray.language import chosen


def translate_qt() -> None:
    """Call it before a window is made. An idle tray has no use for the catalog."""
    application = QCoreApplication.instance()
    if application is None or chosen() == "en" or application.findChild(QTranslator):
        return
    translator = QTranslator(application)
    folder = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if translator.load(f"qtbase_{chosen()}", folder):
        application.installTranslator(translator)
