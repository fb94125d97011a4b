package io.mssqlbcp.flink.files;

import static java.util.Objects.requireNonNullElse;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;

/** A file's characters, without a byte-order mark, and with a limit on the length of a record. */
public final class FileText extends Reader {
    public static final int MAX_RECORD_CHARS = 16 << 20;

    /** Room for the titles and the header of any table. */
    public static final int HEAD_CHARS = 256 << 10;

    /** More than any of the parsers reads ahead. */
    private static final int READ_AHEAD = 16 << 10;

    private final BufferedReader in;
    private final String encoding;
    private final String remedy;
    private long recordChars;

    /**
     * A byte-order mark overrules {@code encoding}. {@code remedy} is for a record past the limit.
     */
    public FileText(InputStream bytes, String encoding, String remedy) throws IOException {
        BOMInputStream marked =
                BOMInputStream.builder()
                        .setInputStream(bytes)
                        .setByteOrderMarks(
                                ByteOrderMark.UTF_8,
                                // UTF-32's is also UTF-16's before bcp's empty string.
                                encoding.startsWith("UTF-32")
                                        ? ByteOrderMark.UTF_32LE
                                        : ByteOrderMark.UTF_16LE,
                                ByteOrderMark.UTF_16BE,
                                ByteOrderMark.UTF_32BE)
                        .get();
        this.encoding = requireNonNullElse(marked.getBOMCharsetName(), encoding);
        this.remedy = remedy;
        // A decoder of its own reports bad bytes, which a Charset would have replaced.
        this.in =
                new BufferedReader(
                        new InputStreamReader(marked, Charset.forName(this.encoding).newDecoder()));
    }

    /** The first characters, which are still to be read afterwards. */
    public String head() throws IOException {
        char[] head = new char[HEAD_CHARS];
        in.mark(HEAD_CHARS + 1);
        int length = IOUtils.read(this, head);
        in.reset();
        startRecord();
        return new String(head, 0, length);
    }

    public void startRecord() {
        recordChars = 0;
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
        int n;
        try {
            n = in.read(buffer, offset, Math.min(length, READ_AHEAD));
        } catch (CharacterCodingException e) {
            // The decoder works ahead of the parser, so the line is not exact.
            throw new BadFileException(
                    "from here on, it has bytes that are not "
                            + encoding
                            + ". Pass the file's encoding, as in encoding => 'windows-1252' or"
                            + " encoding => 'UTF-16LE'");
        }
        recordChars += n;
        if (recordChars > MAX_RECORD_CHARS + READ_AHEAD) {
            throw new BadFileException(
                    "a record is longer than the limit of "
                            + MAX_RECORD_CHARS
                            + " characters. "
                            + remedy);
        }
        return n;
    }

    @Override
    public void close() throws IOException {
        in.close();
    }
}
