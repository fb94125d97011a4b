package io.mssqlbcp.flink.bcp;

import io.mssqlbcp.flink.types.Unreadable;
import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The characters of a Windows code page. The server turns any other into '?' without a word. */
final class CodePage {
    private static final Map<Integer, CodePage> KNOWN = new ConcurrentHashMap<>();

    private final int number;

    /** For each UTF-16 unit, its bytes in this code page; 0 where it has none. */
    private final byte[] widths = new byte[Character.MAX_VALUE + 1];

    static CodePage of(int number) {
        return KNOWN.computeIfAbsent(number, CodePage::new);
    }

    private CodePage(int number) {
        this.number = number;
        Charset charset =
                Charset.forName(
                        switch (number) {
                            case 437, 850 -> "IBM" + number;
                            case 874, 932, 936, 949, 950 -> "MS" + number;
                            default -> "windows-" + number;
                        });
        CharsetEncoder encoder = charset.newEncoder();
        for (int c = 0; c < widths.length; c++) {
            if (encoder.canEncode((char) c)) {
                String text = String.valueOf((char) c);
                byte[] bytes = text.getBytes(charset);
                // Some characters are encoded as a look-alike.
                widths[c] = (byte) (new String(bytes, charset).equals(text) ? bytes.length : 0);
            }
        }
        if (number == 1252) {
            // Windows maps the five bytes that Java leaves undefined to these control characters.
            "\u0081\u008D\u008F\u0090\u009D".chars().forEach(c -> widths[c] = 1);
        }
    }

    /** The bytes that UTF-16 text takes in this code page. */
    int measure(byte[] utf16, int from, int length) {
        int bytes = 0;
        for (int i = from; i < from + length; i += 2) {
            char c = LittleEndian.getChar(utf16, i);
            if (widths[c] == 0) {
                int codePoint =
                        Character.isHighSurrogate(c) && i + 2 < from + length
                                ? Character.toCodePoint(c, LittleEndian.getChar(utf16, i + 2))
                                : c;
                throw new Unreadable(
                        String.format(
                                Locale.ROOT,
                                "has the character U+%04X, which code page %d lacks",
                                codePoint,
                                number));
            }
            bytes += widths[c];
        }
        return bytes;
    }
}
