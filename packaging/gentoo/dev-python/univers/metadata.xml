<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE pkgmetadata SYSTEM "https://www.gentoo.org/dtd/metadata.dtd">
<pkgmetadata>
	<!-- maintainer-needed -->
	<upstream>
		<remote-id type="github">aboutcode-org/univers</remote-id>
		<remote-id type="pypi">univers</remote-id>
	</upstream>
</pkgmetadata>
