# frozen_string_literal: true

# Appends to a runner's journal; plugins/lib/journal/README.md has the format. Forked workers share their parent's file.
class Journal
  MAX_TEXT_CHARS = 256 * 1024
  PROGRESS_INTERVAL_MS = 500
  # Taken now, as tests fake the clock.
  CLOCK = Process.method(:clock_gettime)
  ESCAPES = (0..31).to_h { |code| [code.chr, format('\u%04x', code)] }.merge('"' => '\"', "\\" => "\\\\").freeze

  # Milliseconds since the epoch.
  def self.now
    CLOCK.call(Process::CLOCK_REALTIME, :float_millisecond)
  end

  # Valid UTF-8, whatever the text's encoding.
  def self.text(value)
    text = value.to_s
    text = text.encode("UTF-8", invalid: :replace, undef: :replace) unless text.encoding.ascii_compatible?
    text.dup.force_encoding("UTF-8").scrub
  end

  attr_reader :advanced

  def initialize(runner)
    ["#{SCRATCH}/journal", "#{SCRATCH}/journal/#{runner}"].each do |folder|
      Dir.mkdir(folder)
    rescue Errno::EEXIST
      # Another process was first.
    end
    @advanced = Journal.now
    @told = 0
    @file = File.open("#{SCRATCH}/journal/#{runner}/#{Process.pid}-#{@advanced.to_i}.jsonl", "ab")
    @progress = File.open("#{SCRATCH}/journal/progress", "ab")
  end

  def write(line)
    append(@file, "#{json(line)}\n")
  end

  # Also tells the host that the tests move on, which keeps a quiet suite from being ended.
  def advance(line)
    write(line)
    @advanced = Journal.now
    return if @advanced - @told < PROGRESS_INTERVAL_MS

    @told = @advanced
    append(@progress, ".")
  end

  # What failed outside any test.
  def problem(type, text, **attrs)
    write(type: "event", kind: "problem", level: "error", time: Journal.now, text: text, attrs: { type: type, **attrs })
  end

  private

  def append(file, text)
    file.syswrite(text)
  rescue IOError, SystemCallError
    # A full disk costs the evidence, not the test.
  end

  def json(value)
    case value
    when Hash then "{#{value.filter_map { |key, item| "\"#{key}\":#{json(item)}" if item }.join(',')}}"
    when Array then "[#{value.map { |item| json(item) }.join(',')}]"
    when Integer, Float, true then value.to_s
    else "\"#{bounded(Journal.text(value)).gsub(/["\\\x00-\x1f]/, ESCAPES)}\""
    end
  end

  def bounded(text)
    half = MAX_TEXT_CHARS / 2
    text.size > MAX_TEXT_CHARS ? "#{text[0, half]}\n…\n#{text[-half, half]}" : text
  end
end
