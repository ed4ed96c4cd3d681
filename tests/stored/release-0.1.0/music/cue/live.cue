PERFORMER "Björk Ω"
TITLE "Live"
FILE "live.opus" WAVE
  TRACK 01 AUDIO
    TITLE "opening"
    INDEX 01 00:00:00
  TRACK 02 AUDIO
    TITLE "encore"
    INDEX 01 00:12:00
