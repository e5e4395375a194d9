"""The floor: a PySide6 tray icon with a menu, and nothing else."""

from PySide6.QtGui import QColor, QIcon, QPixmap
from PySide6.QtWidgets import QApplication, QMenu, QSystemTrayIcon

application = QApplication([])
pixmap = QPixmap(22, 22)
pixmap.fill(QColor("blue"))
menu = QMenu()
menu.addAction("Quit", application.quit)
icon = QSystemTrayIcon(QIcon(pixmap))
icon.setContextMenu(menu)
icon.show()
application.exec()
