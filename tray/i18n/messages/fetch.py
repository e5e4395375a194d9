"""Messages about fetching from a server or a file."""

from tray.i18n.language import N_, Nn_

TEMPLATES: dict[str, str | tuple[str, str]] = {
    # Any fetch
    "cancelled": N_("cancelled"),
    "timed-out": N_("timed out after {seconds:g} s"),
    "too-large": N_("larger than the limit of {limit:size}"),
    "download-disk-full": N_("the download could not be saved, because the disk is full"),
    "download-unwritable": N_("the download could not be saved ({detail})"),
    # The request
    "plain-http": N_("plain http is not secure: try the same address with https"),
    "address-unsupported": N_("not an https address with a host, nor a file"),
    "address-invalid": N_("not a valid address"),
    "header-invalid": N_("the {header} header has a character HTTP forbids"),
    # Files
    "file-not-found": N_("no such file"),
    "file-not-permitted": N_("no permission to read the file"),
    "file-is-folder": N_("a folder, not a file"),
    "file-name-invalid": N_("not a valid file name"),
    "file-read-failed": N_("the file could not be read ({detail})"),
    "file-gzip-damaged": N_("the compressed file is damaged or cut short"),
    # Reaching the server
    "proxy-invalid": N_("the system's proxy setting is not valid"),
    "proxy-unreachable": N_("the proxy could not be reached, or refused the connection"),
    "lookup-failed": N_("the server's name could not be looked up"),
    "network-unreachable": N_("could not connect to the server"),
    "connect-failed": N_("could not connect to the server"),
    "server-too-slow": N_("the server took too long"),
    "connection-dropped": N_("the server dropped the connection"),
    "tls-failed": N_("could not set up a secure connection"),
    "no-https": N_("the site has no https, and plain http is not secure ({cause})"),
    # Trust
    "certificate-not-yet-valid": N_(
        "the server's certificate is not valid yet: is this computer's clock right?"
    ),
    "certificate-expired": N_("the server's certificate has expired"),
    "certificate-wrong-host": N_("the server's certificate is for another host"),
    "certificate-chain-incomplete": N_(
        "the server did not send its intermediate certificate, which a browser finds by itself: "
        "tell the site's owner, or put the issuer's certificate in the feed's ca_file"
    ),
    "certificate-untrusted": N_(
        "the server's certificate is not trusted: either a private CA issued it, which the feed's "
        "ca_file can name, or the server did not send an intermediate certificate"
    ),
    "certificate-self-signed": N_(
        "the server's certificate is not trusted: it is self-signed or from a private CA, which "
        "the feed's ca_file can name"
    ),
    "certificate-invalid": N_("the server's certificate is not trusted: it is weak or malformed"),
    "ca-file-unreadable": N_("the ca_file {path} could not be used: {cause}"),
    "ca-file-not-pem": N_("the ca_file {path} is not a file of certificates in PEM form"),
    # The answer
    "answer-not-http": N_("the server's answer was not valid HTTP"),
    "answer-cut-short": N_("the answer was cut short"),
    "answer-damaged": N_("the compressed answer is damaged"),
    "redirect-no-address": N_("redirected ({status}) with no address"),
    "redirect-not-https": N_("redirected to an address that is not https"),
    "redirect-to-http": N_("it redirects from https back to http"),
    "redirect-loop": N_("redirected in a loop"),
    "redirect-limit": Nn_(
        "redirected more than {count} time", "redirected more than {count} times"
    ),
    "credentials-refused": N_("the credentials were refused (401)"),
    "http-status": N_("{meaning} ({status})"),
    # What each status means, as the `meaning` of "http-status"
    "http-unexpected": N_("unexpected answer"),
    "http-100": N_("continue"),
    "http-101": N_("switching protocols"),
    "http-102": N_("processing"),
    "http-103": N_("early hints"),
    "http-205": N_("reset content"),
    "http-206": N_("partial content"),
    "http-207": N_("multi-status"),
    "http-208": N_("already reported"),
    "http-226": N_("IM used"),
    "http-400": N_("bad request"),
    "http-401": N_(
        "the server wants a token or a password; add or edit the feed with --bearer or --username,"
        " or on its Access page"
    ),
    "http-402": N_("payment required"),
    "http-403": N_("access denied"),
    "http-404": N_("feed not found"),
    "http-405": N_("method not allowed"),
    "http-406": N_("not acceptable"),
    "http-407": N_("the proxy wants credentials"),
    "http-408": N_("the server timed out"),
    "http-409": N_("conflict"),
    "http-410": N_("the feed is gone for good"),
    "http-411": N_("length required"),
    "http-412": N_("precondition failed"),
    "http-413": N_("content too large"),
    "http-414": N_("URI too long"),
    "http-415": N_("unsupported media type"),
    "http-416": N_("range not satisfiable"),
    "http-417": N_("expectation failed"),
    "http-418": N_("I'm a teapot"),
    "http-421": N_("misdirected request"),
    "http-422": N_("unprocessable content"),
    "http-423": N_("locked"),
    "http-424": N_("failed dependency"),
    "http-425": N_("too early"),
    "http-426": N_("upgrade required"),
    "http-428": N_("precondition required"),
    "http-429": N_("too many requests"),
    "http-431": N_("request header fields too large"),
    "http-451": N_("unavailable for legal reasons"),
    "http-500": N_("server error"),
    "http-501": N_("not implemented"),
    "http-502": N_("bad gateway"),
    "http-503": N_("server unavailable"),
    "http-504": N_("gateway timed out"),
    "http-505": N_("HTTP version not supported"),
    "http-506": N_("variant also negotiates"),
    "http-507": N_("insufficient storage"),
    "http-508": N_("loop detected"),
    "http-510": N_("not extended"),
    "http-511": N_("the network wants you to sign in"),
}
